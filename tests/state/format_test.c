#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/macros.h"
#include "state/format.h"

static void planes_have_the_specified_blocks(void **) {
    static const struct {
        VkFormat format;
        uint32_t planes, plane;
        PlaneFormat expected;
    } CASES[] = {
        {VK_FORMAT_B8G8R8A8_SRGB, 1, 0, {4, 1, 1}},
        {VK_FORMAT_R32G32B32_SFLOAT, 1, 0, {12, 1, 1}},
        {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, 1, 0, {8, 4, 4}},
        {VK_FORMAT_ASTC_10x6_SRGB_BLOCK, 1, 0, {16, 10, 6}},
        {VK_FORMAT_ASTC_12x10_SFLOAT_BLOCK, 1, 0, {16, 12, 10}},
        {VK_FORMAT_D24_UNORM_S8_UINT, 2, 0, {4, 1, 1}},
        {VK_FORMAT_D24_UNORM_S8_UINT, 2, 1, {1, 1, 1}},
        {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, 2, 0, {1, 1, 1}},
        {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, 2, 1, {2, 1, 1, 1, 1}},
        {VK_FORMAT_G12X4_B12X4_R12X4_3PLANE_422_UNORM_3PACK16, 3, 2, {2, 1, 1, 1, 0}},
        {VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM, 3, 1, {2, 1, 1}},
        {VK_FORMAT_G16_B16R16_2PLANE_444_UNORM, 2, 1, {4, 1, 1}},
        {VK_FORMAT_UNDEFINED, 1, 0, {0, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        PlaneFormat found = format_plane(CASES[i].format, CASES[i].plane);
        assert_int_equal(format_plane_count(CASES[i].format), CASES[i].planes);
        assert_memory_equal(&found, &CASES[i].expected, sizeof found);
    }
}

static void aspects_pick_planes(void **) {
    const VkFormat planar = VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM;
    assert_int_equal(plane_mask(format_plane_count(planar), VK_IMAGE_ASPECT_COLOR_BIT), 7);
    assert_int_equal(plane_mask(format_plane_count(planar), VK_IMAGE_ASPECT_PLANE_2_BIT), 4);
    assert_int_equal(
        plane_mask(format_plane_count(VK_FORMAT_D16_UNORM_S8_UINT), VK_IMAGE_ASPECT_STENCIL_BIT),
        2);
    assert_int_equal(plane_mask(format_plane_count(VK_FORMAT_S8_UINT), VK_IMAGE_ASPECT_STENCIL_BIT),
                     1);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(planes_have_the_specified_blocks),
                                       cmocka_unit_test(aspects_pick_planes)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
