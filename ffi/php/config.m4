PHP_ARG_ENABLE([lanepool],
  [whether to enable Lanepool],
  [AS_HELP_STRING([--enable-lanepool], [Enable Lanepool resource pools])],
  [yes])

if test "$PHP_LANEPOOL" != "no"; then
  AC_MSG_CHECKING([for PHP 8.2 or later])
  lanepool_php_version=$($PHP_CONFIG --vernum)
  if test "$lanepool_php_version" -lt 80200; then
    AC_MSG_ERROR([Lanepool needs PHP 8.2 or later, and $PHP_CONFIG is for $($PHP_CONFIG --version)])
  fi
  AC_MSG_RESULT([yes])

  AS_IF([test -f "$phpincludedir/ext/pdo/php_pdo_driver.h"],,
    [AC_MSG_ERROR([PDO's headers were not found in $phpincludedir. PDO need not be loaded, but Lanepool is built against it.])])

  AC_PATH_PROG([CARGO], [cargo], [no], [$PATH:$HOME/.cargo/bin])
  if test "$CARGO" = "no"; then
    AC_MSG_ERROR([cargo was not found. Lanepool's engine is written in Rust: install Rust (https://rustup.rs), or set CARGO to the path of cargo.])
  fi

  dnl Cargo's output stays outside this folder, where `make clean` would delete every .a and .so.
  LANEPOOL_ROOT=$(cd "PHP_EXT_SRCDIR([lanepool])/../.." && pwd)
  LANEPOOL_ENGINE=$LANEPOOL_ROOT/target/extension/liblanepool.a

  dnl An older cargo cannot read the manifest, and so cannot say that it is too old.
  AC_MSG_CHECKING([for the version of cargo])
  lanepool_needed=$($SED -n 's/^rust-version = "\(.*\)"$/\1/p' "$LANEPOOL_ROOT/Cargo.toml")
  lanepool_found=$("$CARGO" --version | cut -d ' ' -f 2)
  AC_MSG_RESULT([$lanepool_found])
  AS_VERSION_COMPARE([$lanepool_found], [$lanepool_needed],
    [AC_MSG_ERROR([Lanepool needs Rust $lanepool_needed or later (https://rustup.rs), and $CARGO is ${lanepool_found:-not working}.])])

  dnl Through -Wl, since libtool and PHP_EVAL_LIBLINE mishandle a path to an archive.
  dnl nodelete: the engine's thread-exit hook must outlive PHP's dlclose.
  LANEPOOL_SHARED_LIBADD="-Wl,$LANEPOOL_ENGINE -Wl,-z,nodelete -Wl,--exclude-libs,ALL -Wl,--gc-sections -lpthread -ldl -lm"
  LANEPOOL_SHARED_DEPENDENCIES=$LANEPOOL_ENGINE

  PHP_SUBST([CARGO])
  PHP_SUBST([LANEPOOL_ROOT])
  PHP_SUBST([LANEPOOL_ENGINE])
  PHP_SUBST([LANEPOOL_SHARED_LIBADD])
  PHP_SUBST([LANEPOOL_SHARED_DEPENDENCIES])

  PHP_ADD_INCLUDE([$LANEPOOL_ROOT/ffi/include])
  PHP_ADD_INCLUDE([$LANEPOOL_ROOT/ffi/php/src])
  lanepool_sources=$(cd "$LANEPOOL_ROOT/ffi/php" && find src -name '*.c' | sort | xargs)
  PHP_NEW_EXTENSION([lanepool], [$lanepool_sources],
    [$ext_shared],,
    [-fvisibility=hidden -fno-plt -fno-strict-aliasing -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1])
  PHP_INSTALL_HEADERS([ext/lanepool], [php_lanepool.h])
  for lanepool_folder in $(cd "$LANEPOOL_ROOT/ffi/php" && find src -type d -name '[[a-z]]*'); do
    PHP_ADD_BUILD_DIR([$ext_builddir/$lanepool_folder])
  done
  PHP_ADD_MAKEFILE_FRAGMENT
fi
