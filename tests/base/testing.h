// cmocka and the headers that it needs first.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **)

#define assert_contains(text, part)                         \
    do {                                                    \
        const char *whole = (text);                         \
        if (!strstr(whole, part))                           \
            fail_msg("\"%s\" lacks \"%s\"", whole, (part)); \
    } while (0)
