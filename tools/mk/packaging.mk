# Installing each product outside the checkout.

.PHONY: test-packaging test-packaging-full

PACKAGING = PHP_CONFIG="$(PHP_CONFIG)" PHP_OUT="$(PHP_OUT)" PHP85="$(PHP85)" tests/packaging/run

test-packaging: all
	$(PACKAGING)

test-packaging-full: test-packaging $(if $(shell command -v micromamba),$(PHP85)/bin/php-config)
	$(PACKAGING) --full
