tools:
  - name: analyze_text
    description: >-
      Count the characters, sentences and paragraphs of Japanese or English text, and find long
      sentences and a mix of です・ます and だ・である. Use for any exact count (文字数), and before
      proofreading. Give either text or path.
    input-schema:
      type: object
      properties:
        text: {type: string, description: "The text, exactly as written."}
        path: {type: string, format: path, description: "A text, Markdown, Office or PDF file."}
        encoding: {type: string, description: "If not Unicode, such as shift_jis."}
    command: [scripts/analyze_text.py]
