AC_PREREQ([2.69])
AC_INIT([dimscope], [0.1.0])
AC_CONFIG_SRCDIR([src/ir/graph.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

dnl Every missing library is reported at once, by its Debian and Ubuntu package.
missing=
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.72], [], [missing="$missing libglib2.0-dev"])
PKG_CHECK_MODULES([CURSES], [ncursesw], [], [missing="$missing libncurses-dev"])
PKG_CHECK_MODULES([GRAPHVIZ], [libcgraph libgvc], [], [missing="$missing libgraphviz-dev"])
dnl Graphviz's headers define names such as `box`, which ours should be free to use.
GRAPHVIZ_CFLAGS=$(echo " $GRAPHVIZ_CFLAGS" | sed 's/ -I/ -isystem /g')
PKG_CHECK_MODULES([ZIP], [libzip zlib], [], [missing="$missing libzip-dev"])
PKG_CHECK_MODULES([YAJL], [yajl >= 2], [], [missing="$missing libyajl-dev"])

dnl Lua's pkg-config name differs between systems.
lua_module=lua5.4
for name in lua5.4 lua-5.4 lua54 lua; do
  PKG_CHECK_EXISTS([$name >= 5.4 $name < 5.5], [lua_module=$name; break])
done
PKG_CHECK_MODULES([LUA], [$lua_module], [], [missing="$missing liblua5.4-dev"])

dnl nanopb has no pkg-config file.
nanopb=no
AC_CHECK_HEADERS([nanopb/pb.h pb.h], [nanopb=yes; break])
AC_CHECK_LIB([protobuf-nanopb], [pb_decode_varint], [], [nanopb=no])
AS_IF([test $nanopb = no], [missing="$missing libnanopb-dev"])
AC_SEARCH_LIBS([floor], [m])

AS_IF([test -n "$missing"],
  [AC_MSG_ERROR([libraries are missing. On Debian or Ubuntu: sudo apt-get install$missing])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
  [AC_MSG_WARN([make check needs cmocka. On Debian or Ubuntu: sudo apt-get install libcmocka-dev])])
AC_PATH_PROGS([PYTEST], [pytest-3 pytest], [pytest])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings in src/ as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
