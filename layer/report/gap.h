// Says what the synchronization between the two commands of a race lacks, and what would do.
#pragma once

#include "report/race.h"

// Equal for races whose nearest barriers lack the same; 0 if no barrier concerns the resource.
unsigned gap_kind(const Race *race);
void gap_print(FILE *file, const Race *race);
void cure_print(FILE *file, const Race *race);

// The masks of the smallest barrier that orders a race.
typedef struct {
    ClassMask earlier, later;
    bool needs_memory; // False if execution order is enough.
} Cure;

Cure race_cure(const Race *race);
// C code for a global barrier, or only its four masks as members of an open object.
void cure_print_code(FILE *file, Cure cure);
void cure_write_masks(Json *json, Cure cure);
