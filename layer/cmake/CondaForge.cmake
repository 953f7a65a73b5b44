find_program(MICROMAMBA micromamba)

# Unpacks one package of conda-forge into `prefix`, if micromamba is there and can get it.
function(conda_unpack package prefix)
  if(MICROMAMBA)
    execute_process(COMMAND "${MICROMAMBA}" create -y -q --no-deps -p "${prefix}" -c conda-forge
                            "${package}")
  endif()
endfunction()
