# Builds the extension without phpize. Included by the root Makefile: paths are from the root.

PHP_CONFIG ?= php-config
PHP_OUT ?= target/php

PHP_EXT_SOURCES := $(sort $(shell find ffi/php/src -name '*.c'))
PHP_EXT_OBJECTS := $(PHP_EXT_SOURCES:ffi/php/src/%.c=$(PHP_OUT)/%.o)

# Expanded on use, so that a recipe may install PHP first. Zend fixes the parameters of methods
# and hooks, and most go unused.
PHP_EXT_CFLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	-fPIC -fvisibility=hidden -fno-plt -fno-strict-aliasing \
	-D_GNU_SOURCE -DCOMPILE_DL_LANEPOOL -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 \
	-Iffi/include -Iffi/php/src $(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes))

# nodelete: the engine's thread-exit hook must outlive PHP's dlclose.
PHP_EXT_LDFLAGS = -shared -Wl,-z,nodelete -Wl,--exclude-libs,ALL -Wl,--gc-sections
PHP_EXT_LIBS = -lpthread -ldl -lm

$(PHP_OUT)/lanepool.so: $(PHP_EXT_OBJECTS) $(EXT_LIB)
	$(CC) $(PHP_EXT_LDFLAGS) $(LDFLAGS) -o $@ $(PHP_EXT_OBJECTS) $(EXT_LIB) $(PHP_EXT_LIBS)

$(PHP_OUT)/%.o: ffi/php/src/%.c $(PHP_OUT)/settings
	@mkdir -p $(@D)
	$(CC) $(PHP_EXT_CFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# Nothing is written unless the PHP or the flags have changed: several suites check this at once.
$(PHP_OUT)/settings: php-ext-check-settings
	@mkdir -p $(@D)
	@now=$$($(PHP_CONFIG) --version) || { echo "$(PHP_CONFIG) does not run: install PHP's development files, or set PHP_CONFIG" >&2; exit 1; }; \
	now="$$now "'$(CC) $(PHP_EXT_CFLAGS) $(CFLAGS) $(PHP_EXT_LDFLAGS) $(LDFLAGS)'; \
	[ "$$now" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$now" >$@

.PHONY: php-ext-check-settings
php-ext-check-settings:

-include $(PHP_EXT_OBJECTS:.o=.d)
