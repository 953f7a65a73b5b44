// The compilation units of an ELF file. libbacktrace names a source file as the compiler was given
// it, which may be relative to a folder that only the unit records.
#pragma once

#include <stddef.h>

// Both texts point into the file. `name` may be null.
typedef void UnitVisitor(void *context, const char *name, const char *folder);
// Visits each unit that has a folder. Compressed and separate debug information is not read.
void compile_units_visit(const void *elf, size_t bytes, UnitVisitor *visit, void *context);
