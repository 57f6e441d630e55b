# The shims, and the man page and completions that the program makes from its option table.

# Builds get the shims too, laid out as an install has them.
set(built_shims ${PROJECT_BINARY_DIR}/libexec/muster/shims)
set(installed_shims ${CMAKE_INSTALL_LIBEXECDIR}/muster/shims)
file(RELATIVE_PATH shims_to_program
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/muster/shims ${CMAKE_INSTALL_FULL_BINDIR}/muster)
file(MAKE_DIRECTORY ${built_shims} ${PROJECT_BINARY_DIR}/manual)
foreach(name mpirun mpiexec)
  file(CREATE_LINK ../../../bin/muster ${built_shims}/${name} SYMBOLIC)
  file(CREATE_LINK ${shims_to_program} ${PROJECT_BINARY_DIR}/manual/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/manual/${name} DESTINATION ${installed_shims})
endforeach()

function(muster_manual topic name destination)
  set(output ${PROJECT_BINARY_DIR}/manual/${name})
  add_custom_command(OUTPUT ${output} DEPENDS muster COMMAND muster --help ${topic} > ${output})
  add_custom_target(manual_${topic} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${destination})
endfunction()

muster_manual(man muster.1 ${CMAKE_INSTALL_MANDIR}/man1)
muster_manual(bash muster ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
muster_manual(zsh _muster ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
