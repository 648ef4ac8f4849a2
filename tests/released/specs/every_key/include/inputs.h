#pragma once
#define INPUT(type) global const type *
