"""Scenarios that several suites play."""

RACE = "dispatch write A; dispatch copy A B"

# Some of everything that each driver has, in order but for one read after write on buffer G.
TOUR = """
image I mips=2; image J
label upload { fill A; barrier transfer/transfer_write compute/shader_read+shader_write }
dispatch increment A; dispatch write_image I:0; dispatch write B bind=template
set_event E compute/shader_write compute/shader_read
dispatch write C bind=dynamic
wait_event E compute/shader_write compute/shader_read
secondary { dispatch copy A D; dispatch read_image I:0 E }
barrier; blit I:0 I:1; host_write H 1 1 1; dispatch atomic F indirect=H
submit signal=S; barrier
render style=classic color=J load=clear { draw B frag=read }
barrier; copy J C; dispatch copy_element A,B,D,E src=1 dst=2
submit wait=S fence=F; wait fence F
dispatch write G; dispatch copy G F; barrier compute/shader_write host/host_read
"""
