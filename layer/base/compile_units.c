// Reads the first entry of each unit of DWARF 2 to 5, in the host's word size and byte order.
#include "base/compile_units.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

enum { AT_NAME = 0x03, AT_COMP_DIR = 0x1b, AT_STR_OFFSETS_BASE = 0x72 };
enum { UNIT_COMPILE = 1, UNIT_SKELETON = 4 };
enum {
    FORM_ADDR = 0x01,
    FORM_DATA2 = 0x05,
    FORM_DATA4,
    FORM_DATA8,
    FORM_STRING,
    FORM_DATA1 = 0x0b,
    FORM_FLAG,
    FORM_STRP = 0x0e,
    FORM_UDATA,
    FORM_SEC_OFFSET = 0x17,
    FORM_FLAG_PRESENT = 0x19,
    FORM_STRX,
    FORM_ADDRX,
    FORM_LINE_STRP = 0x1f,
    FORM_IMPLICIT_CONST = 0x21,
    FORM_RNGLISTX = 0x23,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
};

// Reading past the end empties it and yields zeros, which end every loop below.
typedef struct {
    const uint8_t *at;
    size_t left;
} Reader;

typedef struct {
    Reader info, abbreviations, strings, line_strings, string_offsets;
} Sections;

typedef struct {
    uint64_t form, value;
    const char *text;
} Attribute;

static Reader take(Reader *reader, uint64_t bytes) {
    Reader taken = {reader->at, bytes <= reader->left ? bytes : 0};
    *reader =
        bytes < reader->left ? (Reader){reader->at + bytes, reader->left - bytes} : (Reader){};
    return taken;
}

static Reader from(Reader reader, uint64_t offset) {
    take(&reader, offset);
    return reader;
}

static bool read_into(Reader reader, void *into, size_t bytes) {
    return reader.left >= bytes && memcpy(into, reader.at, bytes);
}

static uint64_t read_fixed(Reader *reader, size_t bytes) {
    Reader field = take(reader, bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < field.left; i++)
        value = value << 8 | field.at[BYTE_ORDER == BIG_ENDIAN ? i : field.left - 1 - i];
    return value;
}

static uint64_t read_leb128(Reader *reader) {
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = read_fixed(reader, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
    }
    return value;
}

static const char *text_at(Reader reader) {
    return reader.left && memchr(reader.at, 0, reader.left) ? (const char *)reader.at : nullptr;
}

static Reader find_section(Reader file, const char *wanted) {
    ElfW(Ehdr) header;
    ElfW(Shdr) names, section;
    if (!read_into(file, &header, sizeof header))
        return (Reader){};
    Reader table = from(file, header.e_shoff);
    if (!read_into(from(table, header.e_shstrndx * sizeof names), &names, sizeof names))
        return (Reader){};
    for (unsigned i = 0; i < header.e_shnum; i++) {
        if (!read_into(take(&table, sizeof section), &section, sizeof section))
            break;
        const char *name = text_at(from(from(file, names.sh_offset), section.sh_name));
        Reader content = from(file, section.sh_offset);
        if (name && strcmp(name, wanted) == 0 && !(section.sh_flags & SHF_COMPRESSED))
            return take(&content, section.sh_size);
    }
    return (Reader){};
}

// Yields an attribute's name, or 0 after the last.
static uint64_t read_specification(Reader *list, uint64_t *form) {
    uint64_t name = read_leb128(list);
    *form = read_leb128(list);
    if (*form == FORM_IMPLICIT_CONST)
        read_leb128(list);
    return name;
}

static Reader find_abbreviation(Reader table, uint64_t wanted) {
    for (uint64_t code, form; (code = read_leb128(&table));) {
        read_leb128(&table); // The tag.
        take(&table, 1);     // Whether it has children.
        if (code == wanted)
            return table;
        while (read_specification(&table, &form))
            continue;
    }
    return (Reader){};
}

// False for a form that no compiler gives a unit's attributes.
static bool read_attribute(Reader *unit, size_t offset_bytes, Attribute *attribute) {
    static const uint8_t fixed_bytes[] = {[FORM_ADDR] = sizeof(void *),
                                          [FORM_DATA1] = 1,
                                          [FORM_DATA2] = 2,
                                          [FORM_DATA4] = 4,
                                          [FORM_DATA8] = 8,
                                          [FORM_FLAG] = 1,
                                          [FORM_STRX1] = 1,
                                          2,
                                          3,
                                          4};
    uint64_t form = attribute->form;
    if (form < COUNT_OF(fixed_bytes) && fixed_bytes[form])
        attribute->value = read_fixed(unit, fixed_bytes[form]);
    else if (form == FORM_STRP || form == FORM_LINE_STRP || form == FORM_SEC_OFFSET)
        attribute->value = read_fixed(unit, offset_bytes);
    else if (form == FORM_UDATA || form == FORM_STRX || form == FORM_ADDRX || form == FORM_RNGLISTX)
        attribute->value = read_leb128(unit);
    else if (form == FORM_STRING && (attribute->text = text_at(*unit)))
        take(unit, strlen(attribute->text) + 1);
    else
        return form == FORM_FLAG_PRESENT || form == FORM_IMPLICIT_CONST;
    return true;
}

static const char *text_of(const Sections *sections, Attribute attribute, Reader string_offsets,
                           size_t offset_bytes) {
    if (attribute.form == FORM_STRX ||
        (attribute.form >= FORM_STRX1 && attribute.form <= FORM_STRX4)) {
        Reader entry = from(string_offsets, attribute.value * offset_bytes);
        return entry.left ? text_at(from(sections->strings, read_fixed(&entry, offset_bytes)))
                          : nullptr;
    }
    if (attribute.form == FORM_STRP)
        return text_at(from(sections->strings, attribute.value));
    if (attribute.form == FORM_LINE_STRP)
        return text_at(from(sections->line_strings, attribute.value));
    return attribute.text;
}

static void visit_unit(const Sections *sections, Reader unit, size_t offset_bytes,
                       UnitVisitor *visit, void *context) {
    bool has_type = read_fixed(&unit, 2) >= 5;
    uint64_t type = has_type ? read_fixed(&unit, 1) : UNIT_COMPILE;
    if (type != UNIT_COMPILE && type != UNIT_SKELETON)
        return;
    take(&unit, has_type); // The size of an address comes before or after the next field.
    Reader table = from(sections->abbreviations, read_fixed(&unit, offset_bytes));
    take(&unit, !has_type + (type == UNIT_SKELETON ? sizeof(uint64_t) : 0));
    Reader list = find_abbreviation(table, read_leb128(&unit)), string_offsets = {};
    Attribute name = {}, folder = {};
    for (;;) {
        Attribute attribute = {};
        uint64_t key = read_specification(&list, &attribute.form);
        if (!key || !read_attribute(&unit, offset_bytes, &attribute))
            break;
        name = key == AT_NAME ? attribute : name;
        folder = key == AT_COMP_DIR ? attribute : folder;
        if (key == AT_STR_OFFSETS_BASE)
            string_offsets = from(sections->string_offsets, attribute.value);
    }
    const char *folder_text = text_of(sections, folder, string_offsets, offset_bytes);
    if (folder_text)
        visit(context, text_of(sections, name, string_offsets, offset_bytes), folder_text);
}

void compile_units_visit(const void *elf, size_t bytes, UnitVisitor *visit, void *context) {
    Reader file = {elf, bytes};
    Sections sections = {find_section(file, ".debug_info"), find_section(file, ".debug_abbrev"),
                         find_section(file, ".debug_str"), find_section(file, ".debug_line_str"),
                         find_section(file, ".debug_str_offsets")};
    for (uint64_t length; (length = read_fixed(&sections.info, 4));) {
        bool is_wide = length == UINT32_MAX;
        Reader unit = take(&sections.info, is_wide ? read_fixed(&sections.info, 8) : length);
        visit_unit(&sections, unit, is_wide ? 8 : 4, visit, context);
    }
}
