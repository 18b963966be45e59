#include "model/shortcut.h"

static void drop_users(struct shortcut *shortcut, const uint64_t *stamp)
{
    struct shortcut_users *users = shortcut_users_of(shortcut, stamp);
    for (uint32_t words = users->words_in_use; words; words &= words - 1) {
        unsigned word = __builtin_ctz(words);
        for (uint64_t bits = users->bits[word]; bits; bits &= bits - 1) {
            struct shortcut_line *line = &shortcut->lines[word * 64 + __builtin_ctzll(bits)];
            /* The place may have been taken since, by a line of another page. */
            if (shortcut_users_of(shortcut, line->stamps.page) == users)
                line->key = NO_KEY;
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

void shortcut_drop_all(struct shortcut *shortcut)
{
    for (size_t place = 0; place < G_N_ELEMENTS(shortcut->lines); place++)
        shortcut->lines[place].key = NO_KEY;
    for (size_t place = 0; place < G_N_ELEMENTS(shortcut->pages); place++)
        shortcut->pages[place].key = NO_KEY;
}
