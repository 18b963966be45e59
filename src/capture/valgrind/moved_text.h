/* A loader of huge pages puts a copy of a file's text in the file's place. Only the bytes tell that
 * from code generated where a library once was. */
#ifndef LINEFILL_VALGRIND_MOVED_TEXT_H
#define LINEFILL_VALGRIND_MOVED_TEXT_H

#include "pub_tool_basics.h"

/* Call it when a file has been mapped there as code. */
void moved_text_remember(Addr start, SizeT bytes);

/* Call it before code is translated. Tells the model if that is such a copy. */
void moved_text_look_at(Addr code);

#endif
