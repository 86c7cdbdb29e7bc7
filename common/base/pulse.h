/*
 * Signs of life, for the service manager's watchdog. A thread gives one whenever it hears from the database or the
 * other agent, or is waiting for one of them. Threads that only wait for each other give none, so a deadlock shows.
 */
#pragma once

#include <stdint.h>

void pulse_beat(void);

/* For a thread that runs on a timer, and would beat however stuck the real work is. */
void pulse_ignore_this_thread(void);

/* Milliseconds since the last beat. */
int64_t pulse_age_ms(void);
