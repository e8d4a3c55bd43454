#include "draw/job.h"

#include "base/progress.h"
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

/* By the clock, a child may take this many times its deadline. */
enum { WAITING_FACTOR = 5 };

struct Job {
    pid_t child; /* 0 once it has been reaped */
    int descriptor;
    int status;
    GByteArray *output;
};

/* Runs first among the exit handlers, and keeps the parent's from running in the child. */
static void leave_at_once(void) {
    _exit(EXIT_FAILURE);
}

static void set_timer(int which, int ms) {
    setitimer(which, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000L}}, NULL);
}

/* The child must not touch the terminal, nor run the handlers that restore it. */
static void isolate(int deadline_ms) {
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    (void)atexit(leave_at_once);
    int nowhere = open("/dev/null", O_RDWR);
    for (int descriptor = STDIN_FILENO; nowhere >= 0 && descriptor <= STDERR_FILENO; descriptor++)
        dup2(nowhere, descriptor);
    /* The child keeps its own deadline, so it ends even if the parent is killed. */
    set_timer(ITIMER_PROF, deadline_ms);
    set_timer(ITIMER_REAL, deadline_ms * WAITING_FACTOR);
}

Job *job_start(JobWork work, const void *data, int deadline_ms, GError **error) {
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        isolate(deadline_ms);
        FILE *out = fdopen(ends[1], "w");
        _exit(out && work(data, out) && fflush(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (child < 0) {
        fail(error, "cannot start a process for Graphviz: %s", g_strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    close(ends[1]);
    g_unix_set_fd_nonblocking(ends[0], TRUE, NULL);
    Job *job = g_new(Job, 1);
    *job = (Job){child, ends[0], 0, g_byte_array_new()};
    return job;
}

static void reap(Job *job) {
    while (waitpid(job->child, &job->status, 0) < 0 && errno == EINTR)
        continue;
    job->child = 0;
}

void job_free(Job *job) {
    if (!job)
        return;
    if (job->child) {
        kill(job->child, SIGKILL);
        reap(job);
    }
    close(job->descriptor);
    g_byte_array_unref(job->output);
    g_free(job);
}

int job_descriptor(const Job *job) {
    return job->descriptor;
}

bool job_advance(Job *job) {
    while (job->child) {
        guint8 buffer[16384];
        ssize_t length = read(job->descriptor, buffer, sizeof buffer);
        if (length > 0)
            g_byte_array_append(job->output, buffer, (guint)length);
        else if (length < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        else
            reap(job);
    }
    return true;
}

GBytes *job_finish(Job *job, GError **error) {
    while (!job_advance(job)) {
        if (!progress_report("Laying out", 0, 0, error))
            return NULL;
        poll(&(struct pollfd){job->descriptor, POLLIN, 0}, 1, 100);
    }
    if (WIFSIGNALED(job->status) &&
        (WTERMSIG(job->status) == SIGPROF || WTERMSIG(job->status) == SIGALRM))
        decline(error, "Graphviz took too long over this drawing: draw a smaller part");
    else if (WIFSIGNALED(job->status))
        fail(error, "Graphviz crashed on this drawing (%s): draw a smaller part",
             g_strsignal(WTERMSIG(job->status)));
    else if (WEXITSTATUS(job->status) != EXIT_SUCCESS)
        fail(error, "Graphviz could not make this drawing: check that the package graphviz is "
                    "installed, or draw a smaller part");
    else
        return g_bytes_new(job->output->data, job->output->len);
    return NULL;
}
