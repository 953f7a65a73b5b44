// Finds the source line of an instruction in a module's debug information.
#include <stdio.h>
#include <string.h>

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "base/macros.h"
#include "spirv/module.h"
#include "spirv/plan.h"

typedef struct {
    uint32_t file;   // An OpString.
    uint32_t source; // A DebugSource, if the line is of that kind.
    uint64_t line;
} Position;

// Copies one line out of a text that arrives in pieces.
typedef struct {
    SourceLine *out;
    uint64_t line;
    size_t length;
    size_t allowed; // Pieces can repeat, so the text could be far longer than the module.
    bool at_line_start;
} LineScan;

static uint32_t debug_opcode(const Module *module, Inst inst) {
    bool is_debug = inst.opcode == SpvOpExtInst &&
                    module_ext_inst_in(module, inst, "NonSemantic.Shader.DebugInfo.");
    return is_debug ? inst_word(inst, 4) : NonSemanticShaderDebugInfo100DebugInfoNone;
}

static Position position_of(const Module *module, uint32_t instruction) {
    Position position = {};
    EACH_INST (inst, module, module->first_function, instruction) {
        uint32_t debug = debug_opcode(module, inst);
        if (inst.opcode == SpvOpLine) {
            position = (Position){.file = inst_word(inst, 1), .line = inst_word(inst, 2)};
        } else if (debug == NonSemanticShaderDebugInfo100DebugLine) {
            position.source = inst_word(inst, 5);
            position.file = inst_word(module_definition(module, position.source), 5);
            if (!module_constant(module, inst_word(inst, 6), &position.line))
                position.line = 0;
        } else if (inst.opcode == SpvOpNoLine || inst.opcode == SpvOpFunctionEnd ||
                   debug == NonSemanticShaderDebugInfo100DebugNoLine) {
            position = (Position){};
        }
    }
    return position;
}

static void scan_text(LineScan *scan, const char *text) {
    static const char DIRECTIVE[] = "#line ";
    for (; *text && scan->allowed; text++) {
        scan->allowed--;
        // Compilers put their own preamble ahead of a `#line 1`.
        if (scan->at_line_start && strncmp(text, DIRECTIVE, strlen(DIRECTIVE)) == 0) {
            scan->line = strtoull(text + strlen(DIRECTIVE), nullptr, 10);
            size_t rest = strcspn(text, "\n");
            scan->allowed -= MIN(scan->allowed, rest);
            text += rest;
            if (!*text)
                return;
            if (scan->line <= scan->out->line) {
                memset(scan->out->text, 0, scan->length);
                scan->length = 0;
            }
            continue;
        }
        scan->at_line_start = *text == '\n';
        if (*text == '\n') {
            scan->line++;
            continue;
        }
        if (scan->line != scan->out->line)
            continue;
        bool indentation = !scan->length && (*text == ' ' || *text == '\t');
        if (!indentation && *text != '\r' && scan->length + 1 < sizeof scan->out->text)
            scan->out->text[scan->length++] = *text;
    }
}

static const char *string_of(const Module *module, uint32_t id) {
    Inst inst = module_definition(module, id);
    return inst.opcode == SpvOpString ? inst_string(inst, 2) : "";
}

static void copy_text(const Module *module, Position position, SourceLine *line) {
    LineScan scan = {.out = line, .line = 1, .at_line_start = true};
    scan.allowed = module->word_count * sizeof(uint32_t);
    bool inside = false;
    EACH_GLOBAL (inst, module) {
        uint32_t debug = debug_opcode(module, inst);
        if (inst.opcode == SpvOpSource && !position.source) {
            inside = inst_word(inst, 3) == position.file;
            scan_text(&scan, inside ? inst_string(inst, 4) : "");
        } else if (inst.opcode == SpvOpSourceContinued && inside) {
            scan_text(&scan, inst_string(inst, 1));
        } else if (debug == NonSemanticShaderDebugInfo100DebugSource) {
            inside = inst_word(inst, 2) == position.source;
            scan_text(&scan, inside ? string_of(module, inst_word(inst, 6)) : "");
        } else if (debug == NonSemanticShaderDebugInfo100DebugSourceContinued && inside) {
            scan_text(&scan, string_of(module, inst_word(inst, 5)));
        }
    }
}

const char *module_source_name(const Module *module) {
    EACH_GLOBAL (inst, module) {
        const char *name = "";
        if (inst.opcode == SpvOpSource)
            name = string_of(module, inst_word(inst, 3));
        else if (debug_opcode(module, inst) == NonSemanticShaderDebugInfo100DebugCompilationUnit)
            name = string_of(module, inst_word(module_definition(module, inst_word(inst, 7)), 5));
        if (*name)
            return name;
    }
    return nullptr;
}

bool spirv_source_line(const uint32_t *words, size_t word_count, uint32_t instruction,
                       SourceLine *line) {
    Module module;
    *line = (SourceLine){};
    if (!module_read(&module, words, word_count))
        return false;
    Position position = position_of(&module, instruction);
    line->line = (uint32_t)position.line;
    if (line->line) {
        (void)snprintf(line->file, sizeof line->file, "%s", string_of(&module, position.file));
        copy_text(&module, position, line);
    }
    module_free(&module);
    return line->line != 0;
}
