/* Finds linefill's own files from where the program is, in the build tree or under any prefix. */
#ifndef LINEFILL_BASE_PATHS_H
#define LINEFILL_BASE_PATHS_H

/* PREFIX/share/linefill/NAME, which is data/NAME in the source. The caller frees it. */
char *paths_data(const char *name);

/* PREFIX/libexec/linefill/NAME: the capture tools. The caller frees it. */
char *paths_tool(const char *name);

#endif
