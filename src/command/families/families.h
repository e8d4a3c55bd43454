/* The commands that need no screen, a file a family. */
#pragma once

void commands_register_all(void);

void session_commands_register(void);
void call_commands_register(void);
void graph_commands_register(void);
void draw_commands_register(void);
void check_commands_register(void);
void measure_commands_register(void);
void weight_commands_register(void);
