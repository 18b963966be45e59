/* Spends its time in a function whose name is given when it is built. Its argument says how. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot
#endif
#ifndef TURNS
#define TURNS 800000000
#endif
#define KEPT __attribute__((noipa))

static volatile long sink;

KEPT void HOT(void)
{
    for (long i = 0; i < TURNS; i++)
        sink += i;
}

KEPT static void ask_time(void)
{
    struct timespec now;
    for (long i = 0; i < TURNS / 80; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void large_local(void)
{
    volatile char local[32 << 10];
    local[0] = 0;
    HOT();
    sink = local[0];
}

/* A hundred functions, since a report folds recursion. */
#define LEVEL(name, next)                                                                          \
    KEPT static void name(void)                                                                    \
    {                                                                                              \
        volatile char local[512];                                                                  \
        local[0] = 0;                                                                              \
        next();                                                                                    \
        sink = local[0];                                                                           \
    }
#define FIVE(p, next)                                                                              \
    LEVEL(p##4, next) LEVEL(p##3, p##4) LEVEL(p##2, p##3) LEVEL(p##1, p##2) LEVEL(p##0, p##1)
#define TWENTY_FIVE(p, next)                                                                       \
    FIVE(p##4, next) FIVE(p##3, p##40) FIVE(p##2, p##30) FIVE(p##1, p##20) FIVE(p##0, p##10)
TWENTY_FIVE(level3, HOT)
TWENTY_FIVE(level2, level300)
TWENTY_FIVE(level1, level200)
TWENTY_FIVE(level0, level100)

static void *work_as(void *name)
{
    pthread_setname_np(pthread_self(), name);
    HOT();
    return NULL;
}

static void name_threads(void)
{
    /* The second is 15 bytes long, and ends in half of a two-byte character. */
    char *names[] = {"reader", "\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9\xc3"};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_as, names[i]);
        pthread_join(thread, NULL);
    }
}

static void *serve(void *unused)
{
    puts("ready");
    fflush(stdout);
    for (alarm(60);;)
        HOT();
    return unused;
}

static int exec_again(const char *program, int times)
{
    char fewer[16];
    snprintf(fewer, sizeof fewer, "%d", times - 1);
    return times > 0 ? execl(program, program, "exec", fewer, NULL) : 0;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(how, "replace") == 0 && rename(argv[2], argv[0]) != 0)
        return 1;
    if (strcmp(how, "leave") == 0 && pthread_create(&thread, NULL, serve, NULL) == 0)
        pthread_exit(NULL);
    if (strcmp(how, "exec") == 0)
        return exec_again(argv[0], atoi(argv[2]));
    if (strcmp(how, "serve") == 0)
        serve(NULL);
    else if (strcmp(how, "clock") == 0)
        ask_time();
    else if (strcmp(how, "local") == 0)
        large_local();
    else if (strcmp(how, "deep") == 0)
        level000();
    else if (strcmp(how, "threads") == 0)
        name_threads();
    else
        HOT();
    return (int)(sink = 0);
}
