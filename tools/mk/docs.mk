# The manual's examples and links.

.PHONY: test-docs

test-docs: lib ext
	CC="$(CC)" CXX="$(CXX)" WARNINGS="$(C_WARNINGS)" PHP_CONFIG="$(PHP_CONFIG)" PHP_OUT="$(PHP_OUT)" \
	    tests/docs/run
