#include "model/shortcut.h"

static void drop_users(struct shortcut *shortcut, const uint64_t *stamp)
{
    struct shortcut_users *users = shortcut_users_of(shortcut, stamp);
    for (uint64_t words = users->words_in_use; words; words &= words - 1) {
        unsigned word = __builtin_ctzll(words);
        for (uint64_t bits = users->bits[word]; bits; bits &= bits - 1) {
            struct shortcut_line *pair = &shortcut->lines[2 * (word * 64 + __builtin_ctzll(bits))];
            /* A place may have been taken since, by a line of another page. */
            for (struct shortcut_line *line = pair; line < pair + 2; line++)
                line->key =
                    shortcut_users_of(shortcut, line->stamps.page) == users ? NO_KEY : line->key;
        }
        users->bits[word] = 0;
    }
    users->words_in_use = 0;
}

void shortcut_drop_pages(struct shortcut *shortcut, const uint64_t *stamp, uint64_t first,
                         unsigned pages)
{
    drop_users(shortcut, stamp);
    for (uint64_t page = first; page < first + pages; page++)
        shortcut->pages[shortcut_page_place(page * MACHINE_PAGE)].key = NO_KEY;
}

void shortcut_drop_range(struct shortcut *shortcut, uint64_t start, uint64_t bytes)
{
    /* The places of each kind are a page further on. */
    uint64_t lines =
        ((MIN(bytes, UINT32_MAX) + (OP_FETCH + 2) * MACHINE_PAGE) >> shortcut->shift) + 1;
    uint64_t first = (start & -(uint64_t)MACHINE_PAGE) >> shortcut->shift;
    for (uint64_t i = 0; i < MIN(lines, SHORTCUT_LINES); i++)
        shortcut->lines[(first + i) % SHORTCUT_LINES].key = NO_KEY;
    shortcut->lines[SHORTCUT_LINES].key = NO_KEY;
    for (size_t place = 0; place < G_N_ELEMENTS(shortcut->pages); place++)
        shortcut->pages[place].key = NO_KEY;
}
