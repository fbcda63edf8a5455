configure_file(rwheel.rc.in rwheel.rc @ONLY)
add_library(rwheel_resources OBJECT "${CMAKE_CURRENT_BINARY_DIR}/rwheel.rc")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/rwheel.rc" PROPERTIES OBJECT_DEPENDS
                            "${CMAKE_CURRENT_SOURCE_DIR}/rwheel.manifest")
target_link_libraries(rwheel PRIVATE rwheel_resources)
if(MSVC)
    target_link_options(rwheel PRIVATE /MANIFEST:NO)
endif()
