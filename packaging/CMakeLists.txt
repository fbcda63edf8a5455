if(WIN32)
    add_subdirectory(windows)
endif()

if(SKBUILD)
    install(TARGETS rwheel DESTINATION "${SKBUILD_SCRIPTS_DIR}")
    # scripts/release gives the notices of the libraries that it links in.
    install(FILES ${RWHEEL_NOTICES} DESTINATION "${SKBUILD_METADATA_DIR}/licenses")
else()
    install(TARGETS rwheel)
endif()
