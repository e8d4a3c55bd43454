/* Each file of commands adds its own to the table; ui_register_commands calls these. */
#pragma once

void general_commands_register(void);
void listing_commands_register(void);
void overview_commands_register(void);
void partitions_commands_register(void);
void cost_commands_register(void);
void symbols_commands_register(void);
void values_commands_register(void);
void picker_commands_register(void);
void pipeline_commands_register(void);
void review_commands_register(void);
void history_commands_register(void);
void findings_commands_register(void);
void memory_commands_register(void);
void help_commands_register(void);
void drawing_commands_register(void);
