// The SDK's driver, with what every test needs.
#pragma once

#include "framework/core/driver.h"
#include "tests/support/testing.h"
