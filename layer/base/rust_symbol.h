// The names that Rust gives to functions, as in applications built on wgpu or ash.
#pragma once

// "_ZN4wgpu6encode17h0123456789abcdefE" becomes "wgpu::encode": the hash changes from build to
// build. The caller frees it. Null if it is no such name.
char *rust_symbol_demangle(const char *symbol);
