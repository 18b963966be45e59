/* A lock that another thread holds: spinning, its line moving, and futex calls. */
#include "diagnosis/runtime/lock_contention.h"

#include "diagnosis/common/levels.h"
#include "diagnosis/kernel/measured.h"
#include "diagnosis/runtime/service.h"

extern const struct finding_kind lock_contention_kind;

static const char *const NAMES[] = {
    "pthread_mutex_lock*",    "pthread_mutex_unlock*",  "pthread_spin_lock",
    "pthread_spin_unlock",    "pthread_rwlock_rdlock*", "pthread_rwlock_wrlock*",
    "pthread_rwlock_unlock*", "lll_lock_wait*",         "lll_lock_wake*",
    "GI___lll_lock_wait*",    "GI___lll_lock_wake*",    NULL};

/* Of the lock's time. A lock that no one else wants never enters the kernel, or loses its line. */
static const double CONTENDED = 0.1;

bool function_is_lock(const struct function *function)
{
    return function_is_named(function, NAMES);
}

static bool is_called_at(const struct service *service, const struct instruction *instruction)
{
    for (unsigned i = 0; i < SERVICE_LINES && service->lines[i].call; i++)
        if (instruction->function == service->lines[i].call->function ||
            source_lines_equal(instruction, service->lines[i].call))
            return true;
    return false;
}

/* The sharing of the lock's line and its futex calls are this finding's time. */
static void drop_symptoms(const struct service *service, GPtrArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const struct finding *other = findings->pdata[i];
        const struct evidence *call = finding_evidence(other, "call");
        bool is_its_call = call && !other->kind->is_off_cpu &&
                           g_str_equal(call->subject, "futex") &&
                           is_called_at(service, other->instruction);
        if (is_its_call || function_is_lock(other->instruction->function))
            g_ptr_array_remove_index(findings, i);
    }
}

/* The field on which the lock's functions spend most of their time; NULL if it has no name. */
static const struct object_field *busiest_lock(const struct profile *profile)
{
    const struct object_field *busiest = NULL;
    double most = 0;
    for (guint i = 0; i < profile->patterns->len; i++) {
        const struct pattern *pattern = profile->patterns->pdata[i];
        enum object_kind kind = pattern->field->object->kind;
        double cycles =
            pattern->share * (double)cost_value(pattern->instruction->cost, METRIC_CYCLES);
        if (cycles > most && function_is_lock(pattern->instruction->function)) {
            bool is_named = kind == OBJECT_GLOBAL || kind == OBJECT_HEAP || kind == OBJECT_STACK;
            busiest = is_named ? pattern->field : NULL;
            most = cycles;
        }
    }
    return busiest;
}

static void explain(const struct examination *examination, const struct service *service,
                    struct finding *finding)
{
    const uint64_t *values = service->cost.values;
    finding_number(finding, "lock_share", UNIT_SHARE,
                   time_share(examination->time, (double)values[METRIC_CYCLES]));
    finding->wording = "{lock_share} of the time goes to locks whose line another core has taken.";
    if (values[METRIC_KERNEL_CYCLES] > 0) {
        finding_number(finding, "kernel_share", UNIT_SHARE,
                       ratio(values[METRIC_KERNEL_CYCLES], values[METRIC_CYCLES]));
        finding->wording =
            "{lock_share} of the time goes to taking and releasing locks, and "
            "{kernel_share} of it is in the kernel, to sleep and to wake other threads.";
    }
    const struct object_field *lock = busiest_lock(examination->profile);
    if (!lock)
        return;
    finding->object = lock->object;
    finding_subject(finding, "lock", UNIT_NAME, lock->object->name);
    finding_say(finding, lock->object->kind == OBJECT_HEAP
                             ? "The busiest lock is in memory from {lock}."
                             : "The busiest lock is in {lock}.");
}

/* What is left is the lock's own instructions, as the model times them on one core. */
static void search(const struct examination *examination, GPtrArray *findings)
{
    struct service service = service_of(examination->profile, NAMES);
    const uint64_t *values = service.cost.values;
    double certain = (double)values[METRIC_KERNEL_CYCLES] + (double)values[METRIC_STALL_COHERENCE];
    double lost = certain + (double)values[METRIC_UNEXPLAINED_CYCLES];
    if (!service.lines->call || certain < CONTENDED * (double)values[METRIC_CYCLES] ||
        lost < kind_least_cycles(&lock_contention_kind, examination->time))
        return;
    drop_symptoms(&service, findings);
    struct finding *finding = service_finding(&service, &lock_contention_kind, lost, findings);
    explain(examination, &service, finding);
    if (values[METRIC_INSTRUCTIONS] > 0)
        offer_measured_fix(examination, finding, service_fix(&service, FIX_SHARD, lost));
}

const struct finding_kind lock_contention_kind = {
    .name = "lock-contention",
    .advice = "Try: take the lock less often, or give each thread data of its own.",
    .least_share = SHARE_GENERAL,
    .search = search,
    .advice_rule = ADVICE_GENERAL,
};
