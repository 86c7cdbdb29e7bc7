#include "common/manager/manager.h"

#include <systemd/sd-daemon.h>

void manager_ready(void)
{
    sd_notify(0, "READY=1");
}
