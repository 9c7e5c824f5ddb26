def found(project, text, **options):
    return [hit["id"] for hit in project.search(text, **options)]
