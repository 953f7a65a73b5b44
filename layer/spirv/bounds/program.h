// The steps of a lowering that some results need, as a flat list.
#pragma once

#include "spirv/bounds/lower.h"

// The registers live on the stack of whoever evaluates a plan.
enum { PROGRAM_MAX_REGISTERS = 1024, PROGRAM_MAX_STEPS = 0x7fff };

// A register, or with this bit set a constant.
typedef uint16_t Operand;
enum { OPERAND_CONSTANT = 0x8000 };

typedef struct {
    uint8_t op, bits;
    uint8_t axis; // OP_TOUCH, whose `out` is a slot and whose `detail` is a width.
    Operand out, a, b, c;
    uint32_t detail;
} Step;

typedef struct {
    VEC(Step) steps;
    VEC(Range) constants;
    uint32_t push_bytes;
} Program;

// Adds a step that widens a slot's region, and returns it.
Bound lower_touch(Lowering *l, uint32_t slot, Axis axis, Bound feasible, Bound at, unsigned bits,
                  uint32_t width);

// Step i writes register i, and `operands` says where each root ends up. Without `operands`,
// registers are reused. False if memory ran out or the program is too large.
bool program_compile(Program *program, const Lowering *l, const Bound *roots, uint32_t count,
                     Operand *operands);
void program_free(Program *program);

// Runs a program whose roots are touches.
void program_run(const Program *program, const PlanInputs *inputs, PlanTouch *touches);

static inline Range operand_range(const Program *program, const Range *registers, Operand operand) {
    const Range *bank = operand & OPERAND_CONSTANT ? program->constants.items : registers;
    return bank[operand & ~OPERAND_CONSTANT];
}

// For any step but a variable, a size and a touch.
Range step_result(const Program *program, const Step *step, const Range *registers,
                  const PlanInputs *inputs);
