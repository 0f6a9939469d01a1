#include "tool/timing/inject/hooks/calls.h"
#include "tool/timing/inject/hooks/images.h"

// The list may have room for more than there are.
static void follow_list(const cuModuleEnumerateFunctions_params *list, bool are_functions) {
    unsigned count = kernel_count(list->mod, are_functions);
    for (unsigned i = 0; i < count && i < list->numFunctions && list->functions[i]; i++)
        image_handle_derived(list->functions[i], list->mod);
}

void follow_code(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
    case ID(cuModuleLoadData):
    case ID(cuModuleLoadDataEx):
    case ID(cuModuleLoadFatBinary):
    case ID(cuLibraryLoadData):
        image_loaded(*ARGUMENTS(cuModuleLoadData)->module, ARGUMENTS(cuModuleLoadData)->image, 0);
        break;
    case ID(cuModuleLoad):
    case ID(cuLibraryLoadFromFile):
        image_file_loaded(*ARGUMENTS(cuModuleLoad)->module, ARGUMENTS(cuModuleLoad)->fname);
        break;
    case ID(cuLinkAddData_v2):
        image_loaded(NULL, ARGUMENTS(cuLinkAddData_v2)->data, ARGUMENTS(cuLinkAddData_v2)->size);
        break;
    case ID(cuLinkAddFile_v2):
        image_file_loaded(NULL, ARGUMENTS(cuLinkAddFile_v2)->path);
        break;
    case ID(cuModuleGetFunction):
    case ID(cuLibraryGetKernel):
    case ID(cuLibraryGetModule):
    case ID(cuFuncGetModule):
    case ID(cuKernelGetFunction):
        image_handle_derived(*ARGUMENTS(cuKernelGetFunction)->pFunc,
                             ARGUMENTS(cuKernelGetFunction)->kernel);
        break;
    case ID(cuModuleEnumerateFunctions):
    case ID(cuLibraryEnumerateKernels):
        follow_list(call->functionParams, id == ID(cuModuleEnumerateFunctions));
        break;
    case ID(cuFuncSetCacheConfig):
    case ID(cuKernelSetCacheConfig):
        remember_cache_preference(ARGUMENTS(cuFuncSetCacheConfig)->hfunc,
                                  ARGUMENTS(cuFuncSetCacheConfig)->config);
        break;
    default:
        break;
    }
}
