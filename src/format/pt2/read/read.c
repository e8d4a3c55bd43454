/* Finds the programs in an archive, in the layout of any release. */
#include "format/pt2/loadable.h"
#include "format/pt2/pt2.h"
#include "format/pt2/read/program.h"
#include "format/pt2/records.h"

#define OLD_PROGRAM "serialized_exported_program.json"

bool pt2_recognize(const uint8_t *head, size_t length) {
    return length >= 2 && head[0] == 'P' && head[1] == 'K' && (length == 2 || head[2] <= 7);
}

/* The first member whose last path components are `name`. */
static const Member *find_in_any_folder(const Archive *archive, const char *name) {
    for (guint i = 0; i < archive_length(archive); i++) {
        const Member *member = archive_member(archive, i);
        if (!g_str_has_suffix(member->name, name))
            continue;
        size_t start = strlen(member->name) - strlen(name);
        if (start == 0 || member->name[start - 1] == '/')
            return member;
    }
    return NULL;
}

static bool has_name_with(const Archive *archive, const char *part) {
    for (guint i = 0; i < archive_length(archive); i++)
        if (strstr(archive_member(archive, i)->name, part))
            return true;
    return false;
}

static const char *explain_other_archive(const Archive *archive) {
    if (find_in_any_folder(archive, "constants.pkl"))
        return "it is a TorchScript model, from torch.jit.save; export the original model with "
               "torch.export.export and torch.export.save";
    if (find_in_any_folder(archive, "data.pkl"))
        return "it is a torch.save checkpoint, which holds weights but no graph; load it into its "
               "model, then use torch.export.export and torch.export.save";
    if (has_name_with(archive, "data/aotinductor/"))
        return "it is an AOTInductor package, which holds compiled code but no graph; save the "
               "exported program with torch.export.save";
    if (find_in_any_folder(archive, "archive_format"))
        return "it is a .pt2 archive without a program; save one with torch.export.save";
    if (has_name_with(archive, "ETRECORD_V"))
        return "it is an ETRecord, for ExecuTorch's Inspector; open the .pte that goes with it, or "
               "save the Edge program with executorch.exir.save";
    if (has_name_with(archive, ".npy"))
        return "it is a NumPy .npz archive, not a model; open a .pt2, .pte or .onnx file";
    return "it is a zip archive without an exported program; if it holds a model, unzip it first";
}

static const char *folder_of(Model *model, const Member *member) {
    const char *slash = strrchr(member->name, '/');
    g_autofree char *folder = g_strndup(member->name, slash ? slash + 1 - member->name : 0);
    return model_copy_text(model, folder);
}

/* PyTorch up to 2.7, and ExecuTorch: one program, with its weights pickled. */
static bool read_old_layout(Model *model, const Member *json, GError **error) {
    FileRecord *file = model->origin;
    file->root = folder_of(model, json);
    ProgramMembers members = {
        json, archive_find(file->archive, "%sserialized_example_inputs.pt", file->root)};
    return pt2_read_program(model, "model", &members, error);
}

static bool read_named_program(Model *model, const Member *json, const char *name, GError **error) {
    const FileRecord *file = model->origin;
    const Archive *archive = file->archive;
    ProgramMembers members = {
        json,
        archive_find(archive, "%sdata/sample_inputs/%s.pt", file->root, name),
        archive_find(archive, "%sdata/weights/%s_weights_config.json", file->root, name),
        archive_find(archive, "%sdata/constants/%s_constants_config.json", file->root, name),
    };
    /* PyTorch 2.8 has this layout, but still pickles. */
    if (archive_find(archive, "%sdata/weights/%s.pt", file->root, name))
        members.weights = members.constants = NULL;
    else if (!members.weights || !members.constants)
        return fail(error, "the archive lacks the %s config of %s; export the model again",
                    members.weights ? "constants" : "weights", name);
    return pt2_read_program(model, name, &members, error);
}

static bool read_current_layout(Model *model, const Member *marker, GError **error) {
    FileRecord *file = model->origin;
    file->root = folder_of(model, marker);
    g_autofree char *folder = g_strconcat(file->root, "models/", NULL);
    for (guint i = 0; i < archive_length(file->archive); i++) {
        const Member *member = archive_member(file->archive, i);
        if (!g_str_has_prefix(member->name, folder) || !g_str_has_suffix(member->name, ".json") ||
            archive_find(file->archive, "%s", member->name) != member)
            continue;
        const char *start = member->name + strlen(folder);
        g_autofree char *name = g_strndup(start, strlen(start) - strlen(".json"));
        if (!read_named_program(model, member, name, error))
            return false;
    }
    return true;
}

/* What holds one weight is dead until a graph is found to read it. */
static ByteKind kind_of_member(const char *name) {
    if (strstr(name, "data/sample_inputs/") || g_str_has_suffix(name, "example_inputs.pt"))
        return BYTES_SAMPLES;
    if (strstr(name, "data/aotinductor/") || strstr(name, "data/executorch/"))
        return BYTES_OPAQUE;
    if (g_str_has_suffix(name, ".pt"))
        return BYTES_WEIGHTS;
    for (int folder = 0; folder < N_FOLDERS; folder++)
        if (strstr(name, pt2_folder_paths[folder]) && !g_str_has_suffix(name, ".json"))
            return BYTES_DEAD;
    return BYTES_GRAPHS;
}

bool pt2_read(Model *model, GError **error) {
    FileRecord *file = model->origin = MODEL_NEW(model, FileRecord, 1);
    model->can_save = pt2_check_edits;
    file->archive = archive_open(model, error);
    if (!file->archive)
        return false;
    for (guint i = 0; i < archive_length(file->archive); i++) {
        const Member *member = archive_member(file->archive, i);
        model_add_region(model, kind_of_member(member->name), member->bytes.stored);
    }
    const Member *marker = find_in_any_folder(file->archive, "archive_format");
    const Member *old = find_in_any_folder(file->archive, OLD_PROGRAM);
    if (marker && !read_current_layout(model, marker, error))
        return false;
    if (!marker && old && !read_old_layout(model, old, error))
        return false;
    if (model->programs->len > 0 && (has_name_with(file->archive, "data/aotinductor/") ||
                                     has_name_with(file->archive, "data/executorch/")))
        model_note(model, "it also holds compiled code, which is saved as it is: compile again "
                          "after an edit");
    return model->programs->len > 0 || fail(error, "%s", explain_other_archive(file->archive));
}
