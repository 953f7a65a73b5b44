#include <math.h>

#include "base/json.h"
#include "testing.h"

static char written[512];

static Json begin() {
    return (Json){fmemopen(written, sizeof written, "w")};
}

static const char *end(Json *json) {
    fclose(json->file);
    return written;
}

static const char *quoted(const char *text) {
    Json json = begin();
    json_text(&json, nullptr, text);
    return end(&json);
}

TEST(nests_and_separates) {
    Json json = begin();
    json_open_object(&json, nullptr);
    json_text(&json, "absent", nullptr);
    json_open_array(&json, "list");
    json_uint(&json, nullptr, 0);
    json_uint(&json, nullptr, UINT64_MAX);
    json_open_object(&json, nullptr);
    json_close_object(&json);
    json_bool(&json, nullptr, false);
    json_close_array(&json);
    json_hex(&json, "hash", 0xab);
    json_close_object(&json);
    assert_string_equal(end(&json), "{\"list\":[0,18446744073709551615,{},false],"
                                    "\"hash\":\"00000000000000ab\"}");
}

TEST(writes_only_numbers_that_json_has) {
    Json json = begin();
    const double values[] = {-0.25, 3, 1.5e-20, 1e300, NAN, INFINITY};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        json_double(&json, nullptr, values[i]);
    assert_string_equal(end(&json), "-0.25,3,1.5e-20,1e+300,null,null");
}

TEST(keeps_text_as_text) {
    assert_string_equal(quoted("</script>\"\\\n\x1b"), "\"\\u003c/script>\\\"\\\\\\n\\u001b\"");
    assert_string_equal(quoted("é€😀"), "\"é€😀\"");
}

TEST(replaces_invalid_utf8) {
    assert_string_equal(quoted("a\xe2\x82"), "\"a\\ufffd\\ufffd\"");          // Cut short
    assert_string_equal(quoted("\xc0\xbc"), "\"\\ufffd\\ufffd\"");            // Overlong
    assert_string_equal(quoted("\xed\xa0\x80"), "\"\\ufffd\\ufffd\\ufffd\""); // A surrogate
    assert_string_equal(quoted("\xf4\x90\x80\x80"), "\"\\ufffd\\ufffd\\ufffd\\ufffd\"");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nests_and_separates),
        cmocka_unit_test(writes_only_numbers_that_json_has),
        cmocka_unit_test(keeps_text_as_text),
        cmocka_unit_test(replaces_invalid_utf8),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
