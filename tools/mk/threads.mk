# The suites that need a thread-safe PHP, which is built once and kept outside the checkout.

PHP_ZTS := $(TOOLS)/php-zts
ON_ZTS := $(SELF) PHP_CONFIG="$(PHP_ZTS)/bin/php-config" PHP_OUT=target/php-zts

HOST_SOURCES := $(wildcard tests/threads/host/*.c)
HOST_HEADERS := $(wildcard tests/threads/host/*.h)
HOST_CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Werror -Wno-unused-parameter \
    -Iffi/include $(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes))

.PHONY: php-zts

ifneq ($(shell command -v apt-get),)
test-php-zts: php-zts $(EXT_LIB)
	$(MAKE) $(ON_ZTS) test-php

test-threads: php-zts lib
	$(MAKE) $(ON_ZTS) ext target/php-zts/host
	PHP_OUT=target/php-zts tests/threads/run
	PHP_OUT=target/php-zts tests/threads/run --valgrind shutdown
else
test-php-zts test-threads:
	@echo "SKIPPED: $@ needs apt, to fetch the source of a thread-safe PHP."
endif

# A copy of the script marks a build as complete and current.
php-zts:
	@cmp -s tools/php-zts "$(PHP_ZTS)/recipe" || { rm -rf "$(PHP_ZTS)" && \
	    tools/php-zts "$(PHP_ZTS)" && cp tools/php-zts "$(PHP_ZTS)/recipe"; }

target/php-zts/host: $(HOST_SOURCES) $(HOST_HEADERS) $(HEADER) $(PHP_ZTS)/recipe \
    target/release/$(SONAME)
	@mkdir -p $(@D)
	$(CC) $(HOST_CFLAGS) $(CFLAGS) -o $@ $(HOST_SOURCES) \
	    -L"$(PHP_ZTS)/lib" -lphp -Wl,-rpath,"$(PHP_ZTS)/lib" \
	    -Ltarget/release -llanepool -Wl,-rpath,'$$ORIGIN/../release'
