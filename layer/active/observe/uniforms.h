// Notices a uniform buffer that the host rewrites between recording two dispatches that read it.
#pragma once

#include "active/observe/overwrite.h"
#include "state/command_buffer.h"

// For the dispatch that has just been recorded. Takes the device's lock.
void uniforms_note(Overwrites *overwrites, CommandBuffer *buffer);
// Compares the notes of a batch that is being submitted. Under the device's lock.
void uniforms_check(const Overwrites *overwrites, const Batch *batch);
