/* A library with one function, NAME, that makes 1,000 loads. */
static volatile int cells[1000];

void NAME(void)
{
    for (int i = 0; i < 1000; i++)
        (void)cells[i];
}
