#include "model/spare_cpu.h"

#include <sched.h>

bool spare_cpu_exists(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1;
}

void spare_cpu_start(struct spare_cpu *spare, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    cpu_set_t others;
    pthread_attr_init(&attributes);
    if (sched_getaffinity(0, sizeof others, &others) == 0) {
        CPU_CLR(sched_getcpu(), &others);
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    }
    spare->is_running = pthread_create(&spare->thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (!spare->is_running)
        function(argument);
}

void spare_cpu_join(struct spare_cpu *spare)
{
    if (spare->is_running)
        pthread_join(spare->thread, NULL);
    spare->is_running = false;
}
