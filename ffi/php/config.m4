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
  LANEPOOL_ENGINE=$LANEPOOL_ROOT/target/release/liblanepool.a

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
  PHP_NEW_EXTENSION([lanepool],
    m4_normalize([src/api.c src/async.c src/async_pool.c src/callback.c src/deadlines.c
      src/deferred.c src/descriptor.c src/driver.c src/exceptions.c src/fork.c
      src/handle.c src/hooks.c src/label.c src/leak.c src/lookup.c src/loop.c
      src/module.c src/options.c src/owner.c src/pages.c src/pdo.c
      src/pdo/attributes.c
      src/pdo/calls.c src/pdo/class.c src/pdo/client.c src/pdo/connection.c
      src/pdo/counters.c src/pdo/errors.c src/pdo/moving.c
      src/pdo/kept.c src/pdo/options.c src/pdo/queries.c src/pdo/session.c
      src/pdo/settings.c src/pdo/setup.c src/pdo/statement.c src/pdo/template.c
      src/pdo/transactions.c src/pool.c src/registry.c src/revolt.c src/scheduler.c
      src/scope.c src/shield.c src/shutdown.c src/stats.c src/steps.c src/tasks.c
      src/threshold.c src/waiting.c]),
    [$ext_shared],,
    [-fvisibility=hidden -fno-plt -fno-strict-aliasing -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1])
  PHP_INSTALL_HEADERS([ext/lanepool], [php_lanepool.h])
  PHP_ADD_BUILD_DIR([$ext_builddir/src])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/pdo])
  PHP_ADD_MAKEFILE_FRAGMENT
fi
