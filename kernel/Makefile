# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the modules for the running kernel, or for the one whose headers are in KDIR.
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules modules_install clean
modules modules_install clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@
