/* Instructions, as a finding's sentences name them. */
#ifndef LINEFILL_REPORT_WORDS_CODE_TEXT_H
#define LINEFILL_REPORT_WORDS_CODE_TEXT_H

#include "profile/profile.h"

/* With no line, its address. */
void append_line(GString *text, const struct instruction *instruction);
void append_function(GString *text, const struct instruction *instruction);
void append_instruction(GString *text, const struct instruction *instruction);

/* These list the fix's related instructions: disassembled, or as places to branch to. */
void append_instructions(GString *text, const struct fix *fix);
void append_targets(GString *text, const struct fix *fix);

#endif
