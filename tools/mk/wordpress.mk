# The suite that needs WordPress, which is fetched once and kept outside the checkout.

WORDPRESS := $(TOOLS)/wordpress

.PHONY: wordpress

ifneq ($(shell command -v apt-get),)
test-wordpress: ext wordpress
	PHP_CONFIG="$(PHP_CONFIG)" PHP_OUT="$(PHP_OUT)" WORDPRESS="$(WORDPRESS)/site" tests/wordpress/run
else
test-wordpress:
	@echo "SKIPPED: $@ needs apt, to fetch WordPress."
endif

# A copy of the script marks the folder as complete and current.
wordpress:
	@cmp -s tools/wordpress "$(WORDPRESS)/recipe" || { rm -rf "$(WORDPRESS)" && \
	    tools/wordpress "$(WORDPRESS)/site" && cp tools/wordpress "$(WORDPRESS)/recipe"; }
