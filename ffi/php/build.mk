# Builds the extension without phpize. Included by the root Makefile: paths are from the root.

PHP_CONFIG ?= php-config
PHP_OUT ?= target/php

PHP_EXT_SOURCES := $(wildcard ffi/php/src/*.c ffi/php/src/pdo/*.c)
PHP_EXT_OBJECTS := $(PHP_EXT_SOURCES:ffi/php/src/%.c=$(PHP_OUT)/%.o)

# Expanded on use, so that a recipe may install PHP first. Zend fixes the parameters of methods
# and hooks, and most go unused.
PHP_EXT_CFLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	-fPIC -fvisibility=hidden -fno-plt -fno-strict-aliasing \
	-D_GNU_SOURCE -DCOMPILE_DL_LANEPOOL -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 \
	-Iffi/include $(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes))

# nodelete: the engine's thread-exit hook must outlive PHP's dlclose.
PHP_EXT_LDFLAGS = -shared -Wl,-z,nodelete -Wl,--exclude-libs,ALL -Wl,--gc-sections
PHP_EXT_LIBS = -lpthread -ldl -lm

$(PHP_OUT)/lanepool.so: $(PHP_EXT_OBJECTS) target/release/liblanepool.a
	$(CC) $(PHP_EXT_LDFLAGS) $(LDFLAGS) -o $@ $(PHP_EXT_OBJECTS) target/release/liblanepool.a $(PHP_EXT_LIBS)

$(PHP_OUT)/%.o: ffi/php/src/%.c $(PHP_OUT)/settings
	@mkdir -p $(@D)
	$(CC) $(PHP_EXT_CFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# Rewritten only when the PHP or the flags differ from the last build's.
$(PHP_OUT)/settings: php-ext-check-settings
	@mkdir -p $(@D)
	@$(PHP_CONFIG) --version >$@.new || { echo "$(PHP_CONFIG) does not run: install PHP's development files, or set PHP_CONFIG" >&2; exit 1; }
	@echo '$(CC) $(PHP_EXT_CFLAGS) $(CFLAGS) $(PHP_EXT_LDFLAGS) $(LDFLAGS)' >>$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.PHONY: php-ext-check-settings
php-ext-check-settings:

-include $(PHP_EXT_OBJECTS:.o=.d)
