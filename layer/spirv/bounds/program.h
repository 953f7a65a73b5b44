// The steps of a lowering that some results need, as a flat list.
#pragma once

#include "spirv/bounds/lower.h"

// The registers live on the stack of whoever evaluates a plan.
enum { PROGRAM_MAX_REGISTERS = 1024 };

// A register. The first ones hold the constants.
typedef uint16_t Operand;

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
// Adds a step that gives a slot its stride. It must come after all that widen the slot.
Bound lower_touch_runs(Lowering *l, uint32_t slot, Bound run, Bound pitch);

// Each step gets a register of its own, and `operands` says where each root ends up. Without
// `operands`, registers are reused. False if memory ran out or the program is too large.
bool program_compile(Program *program, const Lowering *l, const Bound *roots, uint32_t count,
                     Operand *operands);
void program_free(Program *program);

// Runs a program whose roots are touches.
void program_run(const Program *program, const PlanInputs *inputs, PlanTouch *touches);

// For any step but a variable, a size and a touch.
Range step_result(const Step *step, const Range *registers, const PlanInputs *inputs);
