// Descriptors in a descriptor buffer are opaque bytes. The layer remembers what each value that
// vkGetDescriptorEXT returned stands for, and reads the mapped buffer at submission.
#pragma once

#include "state/descriptors.h"

void descriptor_bytes_remember(Device *device, const VkDescriptorGetInfoEXT *info, size_t size,
                               const void *bytes);

typedef enum {
    READ_FAILED,
    READ_SURE,
    READ_UNSURE, // The device may rewrite the buffer before it uses it.
} DescriptorRead;

DescriptorRead descriptor_buffer_read(Device *device, VkDeviceAddress set,
                                      const LayoutBinding *binding, uint32_t element,
                                      Descriptor *descriptor);
void descriptor_bytes_free(Device *device);
