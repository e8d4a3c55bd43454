#include "command/families/families.h"

void commands_register_all(void) {
    session_commands_register();
    call_commands_register();
    graph_commands_register();
    draw_commands_register();
    check_commands_register();
    measure_commands_register();
    weight_commands_register();
}
