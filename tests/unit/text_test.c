#include "unit.h"

#include "base/text.h"

static void numbers_keep_three_digits(void **state)
{
    assert_string_equal(text_count(0).text, "0");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(999999).text, "1 M");
    assert_string_equal(text_count(88613581).text, "88.6 M");
    assert_string_equal(text_bytes(48 << 20).text, "48 MiB");
    assert_string_equal(text_bytes(1000).text, "1000 B");
    assert_string_equal(text_seconds(0.45).text, "450 ms");
    assert_string_equal(text_seconds(7200).text, "7200 s");
}

static void control_characters_cannot_reach_a_terminal(void **state)
{
    g_autofree char *shown = text_printable("a\033[2J\xc2\x9b\xff caf\xc3\xa9");
    assert_string_equal(shown, "a?[2J?\xef\xbf\xbd caf\xc3\xa9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_three_digits),
        cmocka_unit_test(control_characters_cannot_reach_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
