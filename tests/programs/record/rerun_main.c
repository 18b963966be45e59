/* With -Wl,--wrap=main, this runs a brief program several times over, so that it outlasts a window.
 */
enum { RUNS = 4 };

int real_main(int argc, char **argv) __asm__("__real_main");
int rerun_main(int argc, char **argv) __asm__("__wrap_main");

int rerun_main(int argc, char **argv)
{
    int status = 0;
    for (int run = 0; run < RUNS && status == 0; run++)
        status = real_main(argc, argv);
    return status;
}
