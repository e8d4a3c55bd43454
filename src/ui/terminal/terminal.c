#include "ui/terminal/terminal.h"

#include "base/error.h"
#include "base/progress.h"
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 50, DOUBLE_CLICK_US = 400000 };

/* Curses joins a press and a release that arrive together. */
#define CLICKS (BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED)

static const int ending_signals[] = {SIGHUP,  SIGTERM, SIGQUIT, SIGALRM,   SIGUSR1,
                                     SIGUSR2, SIGPIPE, SIGXCPU, SIGVTALRM, SIGPROF};
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

static struct {
    SCREEN *screen;
    FILE *input;
    WINDOW *keyboard; /* a pad, since reading from a window would show it half drawn */
    pid_t owner;
    int wake[2]; /* a pipe that a signal writes to */
    guint sources[2];
    sigset_t caught;
    struct sigaction previous[NSIG];
    Event ahead;
    bool has_ahead, mouse_on;
    Mouse last_click;
    gint64 last_click_time;
} terminal;

static volatile sig_atomic_t end_signal, interrupted;

static void pass_on(int number) {
    sigaction(number, &terminal.previous[number], NULL);
    (void)raise(number);
}

static void wake_up(void) {
    int saved_errno = errno;
    ssize_t written G_GNUC_UNUSED = write(terminal.wake[1], "", 1);
    errno = saved_errno;
}

/* A forked child has these handlers too, and must leave the terminal alone. */
static void on_signal(int number) {
    if (getpid() != terminal.owner) {
        pass_on(number);
        return;
    }
    /* The unsaved steps are being written, and a dropped connection signals more than once. */
    if (end_signal)
        return;
    if (number == SIGINT)
        interrupted = true;
    else
        end_signal = number;
    progress_interrupt();
    wake_up();
}

/* Curses's own handler only leaves a note for the next read. */
static void on_resize(int number) {
    void (*note)(int) = terminal.previous[number].sa_handler;
    if (note != SIG_DFL)
        note(number);
    wake_up();
}

static void on_crash(int number) {
    if (getpid() == terminal.owner)
        endwin();
    pass_on(number);
}

/* One that is ignored, as under nohup, stays so. */
static void catch_signal(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigaction(number, NULL, &terminal.previous[number]);
    if (terminal.previous[number].sa_handler == SIG_IGN && number != SIGINT)
        return;
    sigaddset(&terminal.caught, number);
    sigaction(number, &action, NULL);
}

static void catch_signals(void) {
    terminal.owner = getpid();
    sigemptyset(&terminal.caught);
    catch_signal(SIGINT, on_signal);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        catch_signal(ending_signals[i], on_signal);
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++)
        catch_signal(crash_signals[i], on_crash);
}

static gboolean on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            void *data G_GNUC_UNUSED) {
    return G_SOURCE_CONTINUE;
}

static void release(void) {
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&terminal.caught, number) == 1)
            sigaction(number, &terminal.previous[number], NULL);
    close(terminal.wake[0]);
    close(terminal.wake[1]);
    (void)fclose(terminal.input);
}

/* TERM often names another terminal than the one at hand, as under tmux or SSH. A key that curses
 * does not know would arrive as Esc, which closes a view, and then as letters. */
static void define_common_keys(void) {
    static const struct {
        const char *sequence;
        int code;
    } keys[] = {
        {"\033[A", KEY_UP},   {"\033[B", KEY_DOWN},   {"\033[C", KEY_RIGHT},  {"\033[D", KEY_LEFT},
        {"\033OA", KEY_UP},   {"\033OB", KEY_DOWN},   {"\033OC", KEY_RIGHT},  {"\033OD", KEY_LEFT},
        {"\033[H", KEY_HOME}, {"\033OH", KEY_HOME},   {"\033[1~", KEY_HOME},  {"\033[7~", KEY_HOME},
        {"\033[F", KEY_END},  {"\033OF", KEY_END},    {"\033[4~", KEY_END},   {"\033[8~", KEY_END},
        {"\033[3~", KEY_DC},  {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE}, {"\033[Z", KEY_BTAB},
        {"\033[2~", KEY_IC},  {"\033OP", KEY_F(1)},   {"\033[15~", KEY_F(5)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (key_defined(keys[i].sequence) == 0)
            define_key(keys[i].sequence, keys[i].code);
}

bool terminal_start(GError **error) {
    (void)setlocale(LC_CTYPE, "");
    terminal.input = isatty(STDIN_FILENO) ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")
                                          : fopen("/dev/tty", "re");
    if (!terminal.input)
        return fail(error, "there is no terminal to read keys from: try `dimscope print FILE`");
    if (pipe2(terminal.wake, O_CLOEXEC | O_NONBLOCK) != 0) {
        (void)fclose(terminal.input);
        return fail(error, "cannot make a pipe: %s", g_strerror(errno));
    }
    catch_signals();
    terminal.screen = newterm(NULL, stdout, terminal.input);
    if (!terminal.screen || !tigetstr("cup")) {
        if (terminal.screen)
            endwin();
        release();
        const char *name = g_getenv("TERM");
        return fail(error, "cannot draw on a terminal of type '%s': try TERM=xterm-256color",
                    name ? name : "");
    }
    catch_signal(SIGWINCH, on_resize);
    cbreak();
    noecho();
    nonl();
    typeahead(-1);
    if (!g_getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    terminal.keyboard = newpad(1, 1);
    keypad(terminal.keyboard, true);
    define_common_keys();
    nodelay(terminal.keyboard, true);
    style_start();
    terminal_set_mouse(g_strcmp0(g_getenv("DIMSCOPE_MOUSE"), "1") == 0);
    int watched[] = {fileno(terminal.input), terminal.wake[0]};
    for (int i = 0; i < 2; i++)
        terminal.sources[i] = g_unix_fd_add_full(
            G_PRIORITY_HIGH, watched[i], G_IO_IN | G_IO_HUP | G_IO_ERR, on_readable, NULL, NULL);
    return true;
}

void terminal_stop(void) {
    g_source_remove(terminal.sources[0]);
    g_source_remove(terminal.sources[1]);
    delwin(terminal.keyboard);
    endwin();
    release();
    (void)signal(SIGTSTP, SIG_DFL);
    (void)signal(SIGWINCH, SIG_DFL);
    delscreen(terminal.screen);
}

int terminal_end_signal(void) {
    return end_signal;
}

static const char *function_key_name(wint_t code) {
    static const struct {
        wint_t code;
        const char *name;
    } names[] = {
        {KEY_UP, "<Up>"},        {KEY_DOWN, "<Down>"},      {KEY_LEFT, "<Left>"},
        {KEY_RIGHT, "<Right>"},  {KEY_HOME, "<Home>"},      {KEY_END, "<End>"},
        {KEY_PPAGE, "<PageUp>"}, {KEY_NPAGE, "<PageDown>"}, {KEY_DC, "<Del>"},
        {KEY_BTAB, "<S-Tab>"},   {KEY_ENTER, "<Enter>"},    {KEY_BACKSPACE, "<Backspace>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return NULL;
}

static void name_character(wint_t character, Event *event) {
    static const char *const names[128] = {
        ['\r'] = "<Enter>", ['\n'] = "<Enter>",     ['\t'] = "<Tab>",      [0x1b] = "<Esc>",
        [' '] = "<Space>",  ['\b'] = "<Backspace>", [0x7f] = "<Backspace>"};
    if (character < 128 && names[character])
        g_strlcpy(event->key, names[character], sizeof event->key);
    else if (character < ' ')
        g_snprintf(event->key, sizeof event->key, "<C-%c>",
                   g_ascii_tolower((char)(character + '@')));
    else
        g_unichar_to_utf8(character, event->key);
}

static bool read_mouse(Mouse *mouse) {
    MEVENT report;
    if (getmouse(&report) != OK)
        return false;
    *mouse = (Mouse){MOUSE_CLICK, report.x, report.y};
    if (report.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
        mouse->action = report.bstate & BUTTON4_PRESSED ? MOUSE_WHEEL_UP : MOUSE_WHEEL_DOWN;
        return true;
    }
    if (!(report.bstate & CLICKS))
        return false;
    gint64 now = g_get_monotonic_time();
    bool again = terminal.last_click.action == MOUSE_CLICK && terminal.last_click.x == mouse->x &&
                 terminal.last_click.y == mouse->y &&
                 now - terminal.last_click_time < DOUBLE_CLICK_US;
    if (again || report.bstate & BUTTON1_DOUBLE_CLICKED)
        mouse->action = MOUSE_DOUBLE_CLICK;
    terminal.last_click = *mouse;
    terminal.last_click_time = now;
    return true;
}

/* False for one that means nothing here. */
static bool name_function_key(wint_t code, Event *event) {
    const char *name = function_key_name(code);
    if (name)
        g_strlcpy(event->key, name, sizeof event->key);
    else if (code >= KEY_F(1) && code <= KEY_F(12))
        g_snprintf(event->key, sizeof event->key, "<F%u>", code - KEY_F0);
    else if (code == KEY_RESIZE)
        event->kind = EVENT_RESIZE;
    else if (code == KEY_MOUSE && read_mouse(&event->mouse))
        event->kind = EVENT_MOUSE;
    else
        return false;
    return true;
}

static bool read_keyboard(Event *event) {
    for (;;) {
        wint_t code;
        *event = (Event){EVENT_KEY};
        int status = wget_wch(terminal.keyboard, &code);
        if (status == OK)
            name_character(code, event);
        if (status != KEY_CODE_YES)
            return status == OK;
        if (name_function_key(code, event))
            return true;
    }
}

bool terminal_has_event(void) {
    if (!terminal.has_ahead && !end_signal)
        terminal.has_ahead = read_keyboard(&terminal.ahead);
    return terminal.has_ahead || interrupted;
}

void terminal_forget_interrupt(void) {
    interrupted = false;
    if (!end_signal)
        progress_reset();
}

bool terminal_read(Event *event) {
    if (end_signal)
        return false;
    if (interrupted) {
        terminal_forget_interrupt();
        *event = (Event){EVENT_KEY, "<C-c>"};
        return true;
    }
    if (!terminal_has_event() || !terminal.has_ahead)
        return false;
    *event = terminal.ahead;
    terminal.has_ahead = false;
    return true;
}

void terminal_unread(const Event *event) {
    terminal.ahead = *event;
    terminal.has_ahead = true;
}

static void poll_input(int timeout) {
    struct pollfd watched[] = {{fileno(terminal.input), POLLIN}, {terminal.wake[0], POLLIN}};
    if (poll(watched, G_N_ELEMENTS(watched), timeout) <= 0)
        return;
    if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        end_signal = SIGHUP;
    char bytes[64];
    while (read(terminal.wake[0], bytes, sizeof bytes) > 0)
        continue;
}

void terminal_wait(void) {
    poll_input(-1);
}

void terminal_wait_and_dispatch(void) {
    g_main_context_iteration(NULL, true);
    poll_input(0);
}

Surface terminal_surface(void) {
    return (Surface){0, 0, COLS, LINES};
}

void terminal_erase(void) {
    erase();
}

void terminal_show(int x, int y) {
    curs_set(x >= 0);
    move(x >= 0 ? y : LINES - 1, MAX(x, 0));
    refresh();
}

void terminal_invalidate(void) {
    clearok(curscr, true);
}

bool terminal_set_mouse(bool enabled) {
    mmask_t wanted = CLICKS | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED;
    if (!enabled && !terminal.mouse_on)
        return true;
    mouseinterval(0);
    terminal.mouse_on = mousemask(enabled ? wanted : 0, NULL) != 0;
    return terminal.mouse_on == enabled;
}

bool terminal_has_mouse_on(void) {
    return terminal.mouse_on;
}
