#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/rust_symbol.h"
#include "base/site.h"
#include "testing.h"

[[gnu::noinline]] static SiteId hook() {
    return SITE_HERE();
}

[[gnu::noinline]] static SiteId helper() {
    return hook();
}

[[gnu::always_inline]] static inline SiteId inlined_helper() {
    return hook();
}

[[gnu::noinline]] static SiteId with_scratch(size_t bytes) {
    volatile char scratch[bytes];
    scratch[0] = 0;
    return helper() + (SiteId)scratch[0];
}

static SiteFrame frame(SiteId site, uint32_t depth) {
    const SiteFrame *frames;
    assert_true(site_frames(site, &frames) > depth);
    return frames[depth];
}

TEST(names_the_calling_line) {
    SiteId site = hook();
    assert_int_equal(frame(site, 0).line, __LINE__ - 1);
    assert_string_equal(frame(site, 0).function, __func__);
    assert_contains(site_text(site), "site_test.c:");
}

TEST(tells_the_callers_of_a_helper_apart) {
    SiteId seen[2][3];
    for (volatile int round = 0; round < 2; round++) {
        seen[round][0] = helper();
        seen[round][1] = helper();
        seen[round][2] = helper();
    }
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(frame(seen[1][i], 1).line, __LINE__ - 5 + i);
        assert_int_equal(seen[0][i], seen[1][i]);
    }
    assert_true(site_fingerprint(seen[0][0]) == site_fingerprint(seen[0][1]));
    assert_true(site_fingerprint(seen[0][0]) != site_fingerprint(with_scratch(1)));
}

TEST(lists_inlined_callers) {
    SiteId site = inlined_helper();
    assert_int_equal(frame(site, 1).line, __LINE__ - 1);
    assert_string_equal(frame(site, 0).function, "inlined_helper");
}

static SiteId through_binding();

TEST(skips_language_bindings) {
    SiteId site = through_binding();
    assert_int_equal(frame(site, 0).line, __LINE__ - 1);
}

static void *record_with_varying_frames(void *result) {
    SiteId *site = result;
    for (volatile size_t bytes = 500000; bytes; bytes = bytes * 9 / 10) {
        SiteId seen = with_scratch(bytes);
        *site = !*site || *site == seen ? seen : UINT32_MAX;
    }
    return nullptr;
}

TEST(is_the_same_for_any_thread_and_frame_size) {
    pthread_t threads[8];
    SiteId sites[8] = {};
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], nullptr, record_with_varying_frames, &sites[i]);
    for (int i = 0; i < 8; i++) {
        pthread_join(threads[i], nullptr);
        assert_int_equal(sites[i], sites[0]);
    }
    assert_string_equal(frame(sites[0], 2).function, "record_with_varying_frames");
}

TEST(names_a_module_that_was_unloaded) {
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    SiteId (*record)(SiteId (*)());
    *(void **)&record = dlsym(plugin, "plugin_record");
    SiteId site = record(hook);
    dlclose(plugin);
    assert_contains(site_text(site), "site_plugin.c:4 (plugin_record)");
    assert_string_equal(frame(site, 0).module, PLUGIN);
}

TEST(has_text_for_an_unknown_site) {
    const SiteFrame *frames;
    assert_int_equal(site_frames(0, &frames), 0);
    assert_string_equal(site_text(0), "an unknown call site");
}

TEST(names_rust_functions) {
    char *name = rust_symbol_demangle("_ZN51_$LT$C$u20$as$u20$wgpu_hal..dynamic..DynEncoder$GT$"
                                      "4draw17h251bf21174adb016E.llvm.7");
    assert_string_equal(name, "<C as wgpu_hal::dynamic::DynEncoder>::draw");
    free(name);
    assert_null(rust_symbol_demangle("_ZN2ns3runEi"));
    assert_null(rust_symbol_demangle("_ZN99short"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_calling_line),
        cmocka_unit_test(tells_the_callers_of_a_helper_apart),
        cmocka_unit_test(lists_inlined_callers),
        cmocka_unit_test(skips_language_bindings),
        cmocka_unit_test(is_the_same_for_any_thread_and_frame_size),
        cmocka_unit_test(names_a_module_that_was_unloaded),
        cmocka_unit_test(names_rust_functions),
        cmocka_unit_test(has_text_for_an_unknown_site),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#line 1 "vulkan_funcs.hpp"
[[gnu::noinline]] static SiteId through_binding() {
    volatile SiteId site = hook(); // Keeps the compiler from merging this with `helper`.
    return site;
}
