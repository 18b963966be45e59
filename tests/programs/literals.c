/* For 32-bit Arm. Each constant lies at the edge of a line of its own, and is loaded relative to
 * the PC and then through a pointer. Only the first load of each can miss. */
__attribute__((naked, noinline)) static void literals(void)
{
    __asm__("b 2f\n"
            ".balign 256\n"
            "1: .word 1\n"
            ".balign 256\n"
            "2: ldr r0, 1b\n"
            "ldr r0, 3f\n"
            "ldr r0, 4f\n"
            "adr r1, 1b\n"
            "ldr r0, [r1]\n"
            "adr r1, 3f\n"
            "ldr r0, [r1]\n"
            "adr r1, 4f\n"
            "ldr r0, [r1]\n"
            "bx lr\n"
            ".balign 256\n"
            "3: .word 3\n"
            ".space 504\n"
            "4: .word 4\n");
}

int main(void)
{
    literals();
}
