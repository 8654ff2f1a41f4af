/* The commands that follow each reset of a connection. They are in malloc's memory. */
#ifndef LANEPOOL_PDO_SCRIPT_H
#define LANEPOOL_PDO_SCRIPT_H

#include "../globals.h"

typedef struct lanepool_command {
    int kind; /* each server's own */
    zend_string *text;
} lanepool_command;

typedef struct lanepool_script {
    lanepool_command *commands;
    uint32_t count;
} lanepool_script;

static inline void lanepool_script_add(lanepool_script *script, int kind, const char *text,
                                       size_t length)
{
    script->commands =
        safe_perealloc(script->commands, script->count + 1, sizeof *script->commands, 0, true);
    script->commands[script->count++] =
        (lanepool_command){kind, zend_string_init(text, length, true)};
}

static inline void lanepool_script_free(lanepool_script *script)
{
    while (script->count) {
        zend_string_free(script->commands[--script->count].text);
    }
    pefree(script->commands, true);
    script->commands = NULL;
}

#endif
