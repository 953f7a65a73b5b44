#include "state/format.h"

#include "base/macros.h"

#define F(name) VK_FORMAT_##name

// Runs of formats that are numbered in a row and have one block size.
static const struct {
    VkFormat first, last;
    uint8_t bytes, width, height;
} RUNS[] = {
    {F(R4G4_UNORM_PACK8), F(R4G4_UNORM_PACK8), 1, 1, 1},
    {F(R4G4B4A4_UNORM_PACK16), F(A1R5G5B5_UNORM_PACK16), 2, 1, 1},
    {F(R8_UNORM), F(R8_SRGB), 1, 1, 1},
    {F(R8G8_UNORM), F(R8G8_SRGB), 2, 1, 1},
    {F(R8G8B8_UNORM), F(B8G8R8_SRGB), 3, 1, 1},
    {F(R8G8B8A8_UNORM), F(A2B10G10R10_SINT_PACK32), 4, 1, 1},
    {F(R16_UNORM), F(R16_SFLOAT), 2, 1, 1},
    {F(R16G16_UNORM), F(R16G16_SFLOAT), 4, 1, 1},
    {F(R16G16B16_UNORM), F(R16G16B16_SFLOAT), 6, 1, 1},
    {F(R16G16B16A16_UNORM), F(R16G16B16A16_SFLOAT), 8, 1, 1},
    {F(R32_UINT), F(R32_SFLOAT), 4, 1, 1},
    {F(R32G32_UINT), F(R32G32_SFLOAT), 8, 1, 1},
    {F(R32G32B32_UINT), F(R32G32B32_SFLOAT), 12, 1, 1},
    {F(R32G32B32A32_UINT), F(R32G32B32A32_SFLOAT), 16, 1, 1},
    {F(R64_UINT), F(R64_SFLOAT), 8, 1, 1},
    {F(R64G64_UINT), F(R64G64_SFLOAT), 16, 1, 1},
    {F(R64G64B64_UINT), F(R64G64B64_SFLOAT), 24, 1, 1},
    {F(R64G64B64A64_UINT), F(R64G64B64A64_SFLOAT), 32, 1, 1},
    {F(B10G11R11_UFLOAT_PACK32), F(E5B9G9R9_UFLOAT_PACK32), 4, 1, 1},
    {F(D16_UNORM), F(D16_UNORM), 2, 1, 1},
    {F(X8_D24_UNORM_PACK32), F(D32_SFLOAT), 4, 1, 1},
    {F(S8_UINT), F(S8_UINT), 1, 1, 1},
    {F(D16_UNORM_S8_UINT), F(D16_UNORM_S8_UINT), 2, 1, 1},
    {F(D24_UNORM_S8_UINT), F(D32_SFLOAT_S8_UINT), 4, 1, 1},
    {F(BC1_RGB_UNORM_BLOCK), F(BC1_RGBA_SRGB_BLOCK), 8, 4, 4},
    {F(BC2_UNORM_BLOCK), F(BC3_SRGB_BLOCK), 16, 4, 4},
    {F(BC4_UNORM_BLOCK), F(BC4_SNORM_BLOCK), 8, 4, 4},
    {F(BC5_UNORM_BLOCK), F(BC7_SRGB_BLOCK), 16, 4, 4},
    {F(ETC2_R8G8B8_UNORM_BLOCK), F(ETC2_R8G8B8A1_SRGB_BLOCK), 8, 4, 4},
    {F(ETC2_R8G8B8A8_UNORM_BLOCK), F(ETC2_R8G8B8A8_SRGB_BLOCK), 16, 4, 4},
    {F(EAC_R11_UNORM_BLOCK), F(EAC_R11_SNORM_BLOCK), 8, 4, 4},
    {F(EAC_R11G11_UNORM_BLOCK), F(EAC_R11G11_SNORM_BLOCK), 16, 4, 4},
    {F(G8B8G8R8_422_UNORM), F(B8G8R8G8_422_UNORM), 4, 2, 1},
    {F(R10X6_UNORM_PACK16), F(R10X6_UNORM_PACK16), 2, 1, 1},
    {F(R10X6G10X6_UNORM_2PACK16), F(R10X6G10X6_UNORM_2PACK16), 4, 1, 1},
    {F(R10X6G10X6B10X6A10X6_UNORM_4PACK16), F(R10X6G10X6B10X6A10X6_UNORM_4PACK16), 8, 1, 1},
    {F(G10X6B10X6G10X6R10X6_422_UNORM_4PACK16), F(B10X6G10X6R10X6G10X6_422_UNORM_4PACK16), 8, 2, 1},
    {F(R12X4_UNORM_PACK16), F(R12X4_UNORM_PACK16), 2, 1, 1},
    {F(R12X4G12X4_UNORM_2PACK16), F(R12X4G12X4_UNORM_2PACK16), 4, 1, 1},
    {F(R12X4G12X4B12X4A12X4_UNORM_4PACK16), F(R12X4G12X4B12X4A12X4_UNORM_4PACK16), 8, 1, 1},
    {F(G12X4B12X4G12X4R12X4_422_UNORM_4PACK16), F(B12X4G12X4R12X4G12X4_422_UNORM_4PACK16), 8, 2, 1},
    {F(G16B16G16R16_422_UNORM), F(B16G16R16G16_422_UNORM), 8, 2, 1},
    {F(A4R4G4B4_UNORM_PACK16), F(A4B4G4R4_UNORM_PACK16), 2, 1, 1},
    {F(A1B5G5R5_UNORM_PACK16), F(A1B5G5R5_UNORM_PACK16), 2, 1, 1},
    {F(A8_UNORM), F(A8_UNORM), 1, 1, 1},
};

static const uint8_t ASTC_BLOCKS[][2] = {{4, 4},  {5, 4},   {5, 5},   {6, 5},  {6, 6},
                                         {8, 5},  {8, 6},   {8, 8},   {10, 5}, {10, 6},
                                         {10, 8}, {10, 10}, {12, 10}, {12, 12}};

typedef struct {
    uint8_t planes, component_bytes, width_shift, height_shift;
} Planar;

// `planes` is 0 for any other format. Each depth lists 3-plane 420, 2-plane 420, 3-plane 422,
// 2-plane 422 and 3-plane 444 in a row.
static Planar planar(VkFormat format) {
    static const VkFormat FIRSTS[] = {
        F(G8_B8_R8_3PLANE_420_UNORM), F(G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16),
        F(G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16), F(G16_B16_R16_3PLANE_420_UNORM)};
    for (size_t i = 0; i < COUNT_OF(FIRSTS); i++) {
        uint32_t at = (uint32_t)format - (uint32_t)FIRSTS[i];
        if (at < 5)
            return (Planar){at % 2 ? 2 : 3, i ? 2 : 1, at < 4, at < 2};
    }
    if (format >= F(G8_B8R8_2PLANE_444_UNORM) && format <= F(G16_B16R16_2PLANE_444_UNORM))
        return (Planar){2, format == F(G8_B8R8_2PLANE_444_UNORM) ? 1 : 2, 0, 0};
    return (Planar){};
}

VkImageAspectFlags format_aspects(VkFormat format) {
    if (format < F(D16_UNORM) || format > F(D32_SFLOAT_S8_UINT))
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return (format != F(S8_UINT) ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (format >= F(S8_UINT) ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

uint32_t format_plane_count(VkFormat format) {
    uint32_t planes = planar(format).planes;
    return planes ? planes : (uint32_t)__builtin_popcount(format_aspects(format));
}

PlaneFormat format_plane(VkFormat format, uint32_t plane) {
    Planar info = planar(format);
    if (info.planes && plane)
        return (PlaneFormat){info.component_bytes * (info.planes == 2 ? 2 : 1), 1, 1,
                             info.width_shift, info.height_shift};
    if (info.planes || plane) // The only other second plane is a stencil.
        return (PlaneFormat){plane ? 1 : info.component_bytes, 1, 1};
    for (size_t i = 0; i < COUNT_OF(RUNS); i++)
        if (format >= RUNS[i].first && format <= RUNS[i].last)
            return (PlaneFormat){RUNS[i].bytes, RUNS[i].width, RUNS[i].height};
    uint32_t astc = format <= F(ASTC_12x12_SRGB_BLOCK)
                        ? ((uint32_t)format - F(ASTC_4x4_UNORM_BLOCK)) / 2
                        : (uint32_t)format - F(ASTC_4x4_SFLOAT_BLOCK);
    if (astc < COUNT_OF(ASTC_BLOCKS))
        return (PlaneFormat){16, ASTC_BLOCKS[astc][0], ASTC_BLOCKS[astc][1]};
    return (PlaneFormat){0, 1, 1};
}
